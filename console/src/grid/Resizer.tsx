const MIN_WIDTH = 56;

/** The right edge of a column's header, which can be dragged. */
export function Resizer({ onResize }: { onResize: (width: number) => void }) {
  return (
    <span
      class="resizer"
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={({ currentTarget, pointerId, clientX }) => {
        if (!currentTarget.hasPointerCapture(pointerId)) return;
        const left = currentTarget.parentElement?.getBoundingClientRect().left ?? 0;
        onResize(Math.max(MIN_WIDTH, Math.round(clientX - left)));
      }}
    />
  );
}
