// Series of values, as bars or lines.
import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
  type ChartConfiguration,
} from "chart.js";
import { useEffect, useRef } from "preact/hooks";
import { useStore } from "../lib/store";
import { isDark } from "../lib/theme";

Chart.register(BarController, BarElement, LineController, LineElement, PointElement);
Chart.register(CategoryScale, LinearScale, Legend, Tooltip);

export interface Series {
  name: string;
  /** One for each label. It is drawn as the nearest double, and told exactly. */
  values: (string | null)[];
}

interface Props {
  kind: "bar" | "line";
  xTitle: string;
  yTitle: string;
  labels: string[];
  series: Series[];
}

// After the theme's accent. They stand out from both backgrounds.
const COLOURS = ["#e08a1e", "#8b6fd6", "#d6567a", "#5a9e3c", "#3f7fe0", "#a6784e", "#7f8c96"];
export const MAX_SERIES = COLOURS.length + 1;
const MAX_LABEL_LENGTH = 32;
const MAX_SPOKEN_LABELS = 12;

function short(label: string): string {
  return label.length > MAX_LABEL_LENGTH ? `${label.slice(0, MAX_LABEL_LENGTH)}…` : label;
}

/** A canvas knows no CSS variables, so the style sheet lends it the theme's colours through three properties. */
function configure({ kind, xTitle, yTitle, labels, series }: Props, style: CSSStyleDeclaration): ChartConfiguration {
  const { color, accentColor, borderTopColor: ruleColor } = style;
  const datasets = series.map(({ name, values }, at) => ({
    label: short(name),
    data: values.map((value) => (value !== null && Number.isFinite(Number(value)) ? Number(value) : null)),
    backgroundColor: COLOURS[at - 1] ?? accentColor,
    borderColor: COLOURS[at - 1] ?? accentColor,
  }));
  const areWhole = datasets.every(({ data }) => data.every((value) => Number.isInteger(value ?? 0)));
  return {
    type: kind,
    data: { labels: labels.map(short), datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      datasets: {
        bar: { borderRadius: 3, maxBarThickness: 56 },
        line: { borderWidth: 2, pointRadius: labels.length > 30 ? 1 : 3 },
      },
      scales: {
        x: {
          title: { display: true, text: xTitle, color },
          ticks: { color, maxRotation: kind === "line" ? 0 : 40, autoSkipPadding: 16 },
          grid: { display: false },
          border: { color: ruleColor },
        },
        y: {
          title: { display: true, text: yTitle, color },
          ticks: { color, maxTicksLimit: 7, padding: 6, precision: areWhole ? 0 : undefined },
          grid: { color: ruleColor, drawTicks: false },
          border: { display: false },
        },
      },
      plugins: {
        legend: { display: series.length > 1, align: "end", labels: { color, boxWidth: 10, boxHeight: 10 } },
        tooltip: {
          displayColors: series.length > 1,
          callbacks: {
            label: ({ dataset, datasetIndex, dataIndex }) =>
              `${dataset.label ?? ""}: ${series[datasetIndex]?.values[dataIndex] ?? "NULL"}`,
          },
        },
      },
    },
  };
}

function spoken({ xTitle, yTitle, labels, series }: Props): string {
  const told = labels
    .slice(0, MAX_SPOKEN_LABELS)
    .map((label, at) => `${short(label)}: ${series.map(({ values }) => values[at] ?? "NULL").join(", ")}`);
  const names = series.length > 1 ? `, for ${series.map(({ name }) => short(name)).join(", ")}` : "";
  return `${yTitle} by ${xTitle}${names}. ${told.join("; ")}${labels.length > told.length ? "; and more" : ""}`;
}

export function Plot(props: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const inDark = useStore(isDark);
  useEffect(() => {
    if (!canvas.current) return;
    const style = getComputedStyle(canvas.current);
    Chart.defaults.font.family = style.fontFamily;
    const chart = new Chart(canvas.current, configure(props, style));
    return () => chart.destroy();
  }, [JSON.stringify(props), inDark]);
  return (
    <div class="plot">
      <canvas ref={canvas} role="img" aria-label={spoken(props)} />
    </div>
  );
}
