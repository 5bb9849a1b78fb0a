// What is drawn on a fruit: its points, told apart by how they differ from the model's.

// Lengths are in mean radii of the fruit.
const SAME_ACHENE = 0.025;
const LARGEST = 0.045;

/** One mark for each point, and one for each of the model's points that is no longer there. */
export function buildMarks({ globe, predicted, unsure }, points) {
  const proposed = predicted.map((point) => globe.fromScan(point));
  const positions = points.map((point) => globe.fromScan(point));
  // The model's own points come first, or one could stand in for a removed neighbour.
  const own = new Map(predicted.map((point, j) => [String(point), j]));
  const kept = new Set(points.map((point) => own.get(String(point))));
  const marks = positions.map((position, i) => {
    const isNear = (other, j) => other.distanceTo(position) < SAME_ACHENE && !kept.has(j);
    const match = own.get(String(points[i])) ?? proposed.findIndex(isNear);
    kept.add(match);
    const spacing = positions.reduce(
      (least, other, j) => (i === j ? least : Math.min(least, other.distanceTo(position))),
      Infinity,
    );
    return {
      kind: match < 0 ? "added" : unsure[match] ? "unsure" : "found",
      point: points[i],
      position,
      size: Math.min(Math.max(0.42 * spacing, LARGEST / 2), LARGEST),
    };
  });
  proposed.forEach((position, j) => {
    const point = predicted[j];
    if (!kept.has(j)) marks.push({ kind: "removed", point, position, size: LARGEST / 2 });
  });
  return marks.map((mark) => ({ ...mark, normal: globe.normal(mark.position) }));
}

const style = getComputedStyle(document.documentElement);

/** Draw a mark at `spot`, an ellipse on the screen. */
export function drawMark(context, kind, { x, y, rx, ry, turn }, isHovered) {
  context.beginPath();
  if (kind === "removed") {
    const arm = Math.max(3, 0.8 * Math.min(rx, ry));
    for (const side of [-arm, arm]) {
      context.moveTo(x - arm, y - side);
      context.lineTo(x + arm, y + side);
    }
  } else {
    context.ellipse(x, y, rx, ry, turn, 0, 2 * Math.PI);
  }
  if (kind === "added") {
    context.moveTo(x + 0.7, y);
    context.arc(x, y, 0.7, 0, 2 * Math.PI);
  }
  const width = (isHovered ? 2.6 : 1.4) + (kind === "found" ? 0 : 0.6);
  context.setLineDash([]);
  context.strokeStyle = "#0007";
  context.lineWidth = width + 1.4;
  context.stroke();
  context.setLineDash(kind === "unsure" ? [4, 2] : []);
  context.strokeStyle = isHovered ? "white" : style.getPropertyValue(`--${kind}`);
  context.lineWidth = width;
  context.stroke();
}
