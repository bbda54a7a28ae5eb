import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useReducer, useState } from "preact/hooks";

/** Tells which rows of a long list are in sight, so that only those are rendered. */
export function useRows(scroller: RefObject<HTMLElement | null>, heights: number[]) {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const options = useMemo(
    () => ({
      count: heights.length,
      estimateSize: (index: number) => heights[index]!,
      // A new function makes it measure again.
      getItemKey: (index: number) => index,
      getScrollElement: () => scroller.current,
      initialRect: { width: 0, height: innerHeight },
      overscan: 20,
      onChange: () => redraw(),
      scrollToFn: elementScroll,
      observeElementOffset,
      observeElementRect,
    }),
    [scroller, heights],
  );
  const [rows] = useState(() => new Virtualizer<HTMLElement, HTMLElement>(options));
  rows.setOptions(options);
  useLayoutEffect(() => rows._didMount(), [rows]);
  useLayoutEffect(() => rows._willUpdate());
  return rows;
}
