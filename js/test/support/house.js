// The elements of the scene `house`, as assets/scenes/src/gallery/house.rs builds them.

/** For each row's kind, where its separate pieces lie around its middle. */
const PIECES = {
  Column: [[0, 0]],
  Window: [[0, 0.62], [0.1, 0.2]],
  Wall: [[0.1, 0.05]],
  Railing: [[0.6, 0.6], [0, 0], [-0.6, -0.6]],
  Sign: [[0, 0]],
  Cable: [[0, 0]],
};
/** A ray along an edge or through a vertex could slip between two triangles. */
const OFF_CENTRE = 0.013;

export const ELEMENTS = Object.entries(PIECES).flatMap(([kind, pieces], row) =>
  Array.from({ length: 8 }, (_, column) => {
    const guid = `0House${String(row).padStart(15, '0')}${column}`;
    return {
      kind,
      column,
      guid,
      name: `${kind} ${column}`,
      storey: `Storey ${Math.floor(row / 3)}`,
      extras: { GlobalId: guid, class: `Ifc${kind}` },
      points: pieces.map(([x, y]) => [2 * column + x + OFF_CENTRE, 2 * row + y + OFF_CENTRE]),
    };
  }));
