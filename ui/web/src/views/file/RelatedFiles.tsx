// A picture of the files that change with this one: the thicker the branch, the surer.

import { ops } from "../../api/ops";
import { useAnswer } from "../../api/useAnswer";
import { fileHref } from "../../lib/router";
import { lastName } from "../../lib/text";
import { Await } from "../../parts/States";
import { Card } from "../../parts/View";

const FILES = 6;
/** As in `file.css`. */
const [ROW_PX, WIDTH_PX] = [38, 76];

export function RelatedFiles({ path }: { path: string }) {
  const asked = useAnswer(ops.related(path, FILES));
  return (
    <Card title="Changes with it">
      <Await asked={asked}>
        {({ files }) => {
          if (files.length === 0)
            return <p class="remark">None yet. Files show here once commits change them together.</p>;
          const [height, best] = [files.length * ROW_PX, Math.max(...files.map((file) => file.score)) || 1];
          return (
            <div class="related">
              <svg width={WIDTH_PX} height={height} role="img" aria-label={`Files that change with ${lastName(path)}`}>
                {files.map(({ score }, at) => {
                  const [y, weight] = [at * ROW_PX + 11, Math.max(score / best, 0)];
                  return (
                    <g opacity={0.35 + weight * 0.55}>
                      <path d={`M10 ${height / 2} C44 ${height / 2} 32 ${y} 66 ${y}`} stroke-width={1 + weight * 5} />
                      <circle cx={66} cy={y} r={2.5 + weight * 3} />
                    </g>
                  );
                })}
                <circle class="own" cx={10} cy={height / 2} r={7} />
              </svg>
              <ol>
                {files.map(({ path, why }) => (
                  <li key={path} title={`${path}\n${why}`}>
                    <a class="mono" href={fileHref(path)}>
                      <bdi>{path}</bdi>
                    </a>
                    <span class="quiet clipped">{why}</span>
                  </li>
                ))}
              </ol>
            </div>
          );
        }}
      </Await>
    </Card>
  );
}
