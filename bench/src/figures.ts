/** The value that this share of the values does not exceed. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)] ?? Number.NaN;
}

export function median(values: readonly number[]): number {
  return (
    (percentile(values, 0.5) -
      percentile(
        values.map((value) => -value),
        0.5,
      )) /
    2
  );
}

const digits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

/** Named measurements, each shown as its median and range. */
export class Figures {
  readonly #series = new Map<string, { values: number[]; atMost: number | undefined }>();

  add(name: string, value: number, atMost?: number): void {
    if (!Number.isFinite(value)) throw new Error(`"${name}" was not measured: it is ${value}`);
    this.#series.set(name, { values: [...(this.#series.get(name)?.values ?? []), value], atMost });
  }

  render(): string {
    const width = Math.max(...[...this.#series.keys()].map((name) => name.length));
    const lines = [...this.#series].map(([name, { values, atMost }]) => {
      const middle = median(values);
      const range = [Math.min(...values), Math.max(...values)].map(digits.format).join(' to ');
      const spread = values.length > 1 ? `(${range})` : '';
      const verdict = atMost === undefined ? '' : `${middle <= atMost ? 'within' : 'MISSES'} ${atMost}`;
      return `  ${name.padEnd(width)} ${digits.format(middle).padStart(8)} ${spread.padEnd(20)} ${verdict}`.trimEnd();
    });
    return lines.join('\n');
  }
}
