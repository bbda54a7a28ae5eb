import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

/** Open for as long as it is rendered. The browser keeps the focus inside, and Escape closes it. */
export function Dialog(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const [dialog, id] = [useRef<HTMLDialogElement>(null), useId()];
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current!, document.activeElement];
    element.showModal();
    return () => {
      element.close();
      (opener instanceof HTMLElement && opener.isConnected ? opener : document.querySelector("main"))?.focus({
        preventScroll: true,
      });
    };
  }, [dialog]);
  return (
    <dialog ref={dialog} aria-labelledby={id} onCancel={props.onClose}>
      <h2 id={id}>{props.title}</h2>
      {props.children}
    </dialog>
  );
}
