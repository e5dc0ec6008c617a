import type { Stretch } from "../generated";

/** An answer, with each statement that its context does not support marked and followed by the reason. */
export function Unsupported({ stretches }: { stretches: Stretch[] }) {
  return (
    <pre class="vn-text">
      {stretches.map(({ text, doubt }, index) =>
        doubt ? (
          <mark key={index} class="vn-unsupported" data-doubt={`unsupported: ${doubt}`}>
            {text}
          </mark>
        ) : (
          text
        ),
      )}
    </pre>
  );
}
