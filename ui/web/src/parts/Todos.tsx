import type { Digest } from "../api/types";
import { Icon } from "./Icon";

export function Todos({ todos }: Pick<Digest, "todos">) {
  return (
    <ul class="items tight">
      {todos.map(({ text, done }) => (
        <li class="item">
          <Icon name={done ? "done" : "circle"} tone={done ? "good" : "quiet"} />
          <span class={done ? "quiet" : undefined}>
            <span class="unseen">{done ? "Done: " : "To do: "}</span>
            {text}
          </span>
        </li>
      ))}
    </ul>
  );
}
