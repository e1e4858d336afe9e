interface Props {
  label: string;
  options: { value: string; text: string }[];
  value: string;
  choose: (value: string) => void;
}

export function Choice({ label, options, value, choose }: Props) {
  return (
    <label class="choice">
      <span aria-hidden>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => choose(event.currentTarget.value)}>
        {options.map((option) => (
          <option key={option.value} value={option.value}>
            {option.text}
          </option>
        ))}
      </select>
    </label>
  );
}
