import { useEffect, useState } from "preact/hooks";
import { Icon } from "./Icon";
import { tell } from "./Toasts";

export function Copy({ text, label }: { text: string; label: string }) {
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    const timer = isCopied ? setTimeout(() => setCopied(false), 2000) : undefined;
    return () => clearTimeout(timer);
  }, [isCopied]);
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => setCopied(true),
      () => tell("The browser refused the clipboard. Select the text and copy it yourself."),
    );
  return (
    <button type="button" class="small" title={label} aria-label={label} onClick={() => void copy()}>
      <Icon name={isCopied ? "check" : "copy"} tone={isCopied ? "good" : undefined} />
      <span aria-live="polite">{isCopied ? "Copied" : "Copy"}</span>
    </button>
  );
}

export function Command({ text, label = "Copy the command" }: { text: string; label?: string }) {
  return (
    <div class="command">
      <code>{text}</code>
      <Copy text={text} label={label} />
    </div>
  );
}
