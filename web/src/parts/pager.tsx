import { ChevronLeft, ChevronRight } from "lucide-preact";
import { count } from "../lib/format";

interface Props {
  page: number;
  size: number;
  total: number;
  turnTo: (page: number) => void;
}

/** Shows nothing if all fits on one page. */
export function Pager({ page, size, total, turnTo }: Props) {
  if (total <= size) return null;
  const end = Math.min((page + 1) * size, total);
  return (
    <nav class="pager" aria-label="Pages">
      <span>{`${count(page * size + 1)}–${count(end)} of ${count(total)}`}</span>
      <button class="icon" aria-label="Previous page" disabled={page === 0} onClick={() => turnTo(page - 1)}>
        <ChevronLeft size={16} />
      </button>
      <button class="icon" aria-label="Next page" disabled={end === total} onClick={() => turnTo(page + 1)}>
        <ChevronRight size={16} />
      </button>
    </nav>
  );
}
