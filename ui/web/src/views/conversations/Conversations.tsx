import { ops } from "../../api/ops";
import { useAnswer } from "../../api/useAnswer";
import { href } from "../../lib/router";
import { useLimit } from "../../lib/useLimit";
import { Await, Empty, More, Remarks } from "../../parts/States";
import { View } from "../../parts/View";
import { EntryRow } from "../timeline/EntryRow";

const OFF = "Recording is off in this repository. `hookctl conversations on` resumes it.";

export function Conversations() {
  const [limit, showMore] = useLimit(25);
  return (
    <View
      title="Conversations"
      lead="What each agent was asked, and where it stopped. They never leave this machine."
      actions={<a href={href("timeline", "", { type: "conversation" })}>Search them in the timeline</a>}
    >
      <Await asked={useAnswer(ops.conversations(limit))}>
        {({ conversations, more, recording }) => (
          <div class="stack">
            {!recording && <Remarks remarks={[OFF]} />}
            {conversations.length > 0 ? (
              <ul class="card rows">
                {conversations.map((entry) => (
                  <EntryRow key={entry.id} entry={{ ...entry, created_at: entry.updated_at ?? entry.created_at }} />
                ))}
              </ul>
            ) : (
              <Empty icon="conversation" title="No conversations yet" command="hookctl conversations import">
                A connected agent's are recorded as they happen. This reads past ones from Claude Code, Codex, Gemini
                CLI and opencode.
              </Empty>
            )}
            {more && <More onClick={showMore} />}
          </div>
        )}
      </Await>
    </View>
  );
}
