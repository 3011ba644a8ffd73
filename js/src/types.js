// The types of the main entry.

/** @typedef {Uint8Array | ArrayBuffer | Blob} Data */

/**
 * A model in memory, with a name for messages and the files that it refers to.
 * @typedef {object} ModelWithFiles
 * @property {Data} data
 * @property {string} [name]
 * @property {Map<string, Data> | Record<string, Data>} [files] By their paths from the model, such as
 *   `textures/old brick.png`.
 */

/**
 * A `.glb` or `.gltf`. A path or a file URL works only in Node.js.
 * @typedef {Data | ModelWithFiles | string | URL} Model
 */

/** @typedef {'share' | 'instance' | 'web'} Preset */
/** @typedef {'read' | 'images' | 'parts' | 'match' | 'plan' | 'rewrite' | 'verify' | 'write' | 'report'} Stage */

/**
 * Each is the flag of the same name, unless it says otherwise.
 * @typedef {object} LibraryOptions
 * @property {Preset} [preset]
 * @property {'meshopt' | 'draco'} [codec]
 * @property {('three' | 'babylon' | 'cesium' | 'model-viewer')[]} [for]
 * @property {('unused-attributes' | 'names' | 'blend-order')[]} [drop]
 * @property {number} [tolerance]
 * @property {number} [maxError]
 * @property {number | `${number}%`} [simplify] A distance in scene units, or a share of the scene such as `'0.1%'`.
 * @property {'keep' | 'lossless' | 'high' | 'medium' | 'low'} [textures]
 * @property {number} [maxTextureSize]
 * @property {string[]} [keep]
 * @property {string[]} [keepWhere]
 * @property {boolean} [keepMaterials]
 * @property {string[]} [columns]
 * @property {string[]} [labelExtensions]
 * @property {number} [drawCallCost]
 * @property {number} [cellSize]
 * @property {string} [resourceRoot] Only in Node.js.
 * @property {boolean} [verify]
 * @property {boolean} [advise] Whether the report has `contents` and `advice`, as that of `inspect` always does.
 * @property {boolean} [verifyNames] `verify --names`.
 * @property {'summary' | 'parts' | 'pictures'} [detail] How much the report holds. `summary` leaves out the parts.
 */

/**
 * @typedef {object} Progress
 * @property {Stage} stage
 * @property {number} done The share of the stage, from 0 to 1.
 */

/**
 * @typedef {object} Listeners
 * @property {AbortSignal} [signal] Ends the work at once. The call then fails with the signal's reason.
 * @property {(progress: Progress) => void} [onProgress]
 */

/** @typedef {LibraryOptions & Listeners} Options */

/**
 * @typedef {object} Outputs
 * @property {string} [output] A name whose ending chooses `.glb` or `.gltf`. Without it, the result is one file in
 *   the input's container.
 * @property {boolean} [html] Whether to make the HTML report too.
 */

/** @typedef {Options & Outputs} OptimizeOptions */

/**
 * @typedef {object} Result
 * @property {Uint8Array<ArrayBuffer>} data
 * @property {Map<string, Uint8Array<ArrayBuffer>>} files The buffer and images that go beside a `.gltf`, by name.
 * @property {Report} report
 * @property {string} [html]
 */

/**
 * @typedef {object} Totals
 * @property {number} bytes
 * @property {number} storedTriangles
 * @property {number} drawnTriangles
 * @property {number} meshes
 * @property {number} nodes
 * @property {number} batches
 * @property {number} drawCalls
 */

/** @typedef {{ distance: number, degrees: number, uv: number, colour: number }} Deviation */
/** @typedef {'left' | 'shared' | 'batched' | 'merged'} Outcome */

/**
 * Geometry that is stored once.
 * @typedef {object} Shape
 * @property {string} name
 * @property {number} copies
 * @property {number} parts How many parts hold those copies.
 * @property {number} triangles
 * @property {('rigid' | 'mirrored' | 'stretched' | 'piece')[]} kinds
 * @property {number} bytesSaved
 */

/**
 * The parts for which one reason holds.
 * @typedef {object} ReasonCount
 * @property {string} reason
 * @property {string} description
 * @property {string | null} flag
 * @property {Outcome} outcome
 * @property {number} parts
 * @property {string[]} examples
 */

/**
 * Where one drawing of a mesh went.
 * @typedef {object} Part
 * @property {number} node The index of its node in the input.
 * @property {string} name
 * @property {Outcome[]} outcomes
 * @property {number[]} shapes Indices into the report's shapes.
 * @property {string | null} reason
 * @property {string | null} mergeReason Why some of it was merged, and not batched.
 */

/**
 * The bytes of one kind.
 * @typedef {object} Content
 * @property {'geometry' | 'instances' | 'names' | 'images' | 'animation' | 'json' | 'other'} kind
 * @property {number} before
 * @property {number} after
 * @property {number | null} download
 */

/**
 * Flags that would help, and what a run with them gave.
 * @typedef {object} Advice
 * @property {string} flags
 * @property {string} effect
 * @property {string} risk
 * @property {Totals} after
 * @property {number | null} download
 * @property {string[]} lifts The reasons that would then hold for fewer parts.
 */

/** @typedef {{ bytes: number, width: number, height: number, gpuBytes: number }} StoredImage */
/** @typedef {{ bytesBefore: number, bytesAfter: number, gpuBytesBefore: number, gpuBytesAfter: number }} ImageTotals */

/**
 * What became of one image.
 * @typedef {object} Image
 * @property {number} index
 * @property {string} name
 * @property {StoredImage} before
 * @property {StoredImage} after
 * @property {'kept' | 'lossless' | 'near-lossless' | 'lossy'} encoding
 * @property {number | null} sameAs The index of an earlier image whose data it shares.
 * @property {{ role: 'colour' | 'normal' | 'data', whole: number, worstBlock: number }[]} errors
 * @property {[x: number, y: number] | null} worstSpot
 */

/**
 * The JSON report.
 * @typedef {object} Report
 * @property {number} version
 * @property {Preset} preset
 * @property {number | null} ifcBytes The size of an IFC input, which only the pip package reads.
 * @property {Totals} before
 * @property {Totals} after
 * @property {boolean} changed
 * @property {('three' | 'babylon' | 'cesium' | 'model-viewer')[]} viewers
 * @property {string[]} requiredExtensions Those of `neededExtensions` that are not in `inputExtensions`.
 * @property {string[]} neededExtensions
 * @property {string[]} inputExtensions
 * @property {{ topic: 'needs' | 'trade' | 'little-gain' | 'textures', text: string }[]} notes
 * @property {ImageTotals} imageTotals
 * @property {Image[]} images
 * @property {Content[]} contents
 * @property {{ before: number, after: number } | null} download After Brotli. Only `inspect` and the HTML report measure it.
 * @property {number | null} outputDownload The output alone after Brotli, which `web` always measures.
 * @property {Advice[] | null} advice
 * @property {string[]} untried
 * @property {Deviation} largestError
 * @property {Shape[]} shapes
 * @property {ReasonCount[]} reasons
 * @property {ReasonCount[]} mergeReasons Why parts were merged, and not batched.
 * @property {{key: string, id: string}[]} columns The ID in the identity table of each of the `columns`.
 * @property {Part[]} parts
 * @property {string[]} warnings
 * @property {{ stage: Stage, seconds: number }[]} stages
 */

/**
 * @typedef {object} Difference
 * @property {string} name
 * @property {string} change A code such as `missing` or `facing`.
 * @property {string} description
 * @property {[number, number, number] | null} position
 * @property {number | null} scene
 * @property {number | null} animation
 * @property {number | null} time
 */

/**
 * What `meshtwin verify --json` prints.
 * @typedef {object} Comparison
 * @property {number} version
 * @property {boolean} same
 * @property {Deviation} largestDeviation
 * @property {Difference[]} differences
 */

/**
 * The default preset of tiles is `web`.
 * @typedef {object} TileSettings
 * @property {string | URL} [outDir] Only in Node.js. Without it, the files are returned.
 * @property {number | string} [tileSize] Bytes, or text such as `500kB`.
 * @property {[longitude: number, latitude: number, height: number, heading?: number]} [origin]
 * @property {'m' | 'cm' | 'mm' | 'ft' | 'in'} [units] The unit of the models' coordinates.
 * @property {'y' | 'z'} [up] The axis that points up in the models.
 */

/** @typedef {Options & TileSettings} TileOptions */

/**
 * @typedef {object} Tileset
 * @property {Map<string, Uint8Array<ArrayBuffer>>} files `tileset.json` and the tiles, by their paths. It is empty
 *   if they went into a folder.
 * @property {TileReport} report
 */

/**
 * The JSON report of `tile`.
 * @typedef {object} TileReport
 * @property {number} version
 * @property {Preset} preset
 * @property {number} tileSize
 * @property {Totals} before
 * @property {Totals} after
 * @property {number} firstBytes
 * @property {{ tiles: number, bytes: number, triangles: number }} framingView What the view that frames the site needs.
 * @property {ImageTotals} imageTotals
 * @property {string[]} inputs
 * @property {{ uri: string, input: number, depth: number, bytes: number, drawCalls: number, triangles: number,
 *   distance: number | null }[]} tiles A coarse tile has a `distance` from its input.
 * @property {{ written: number, kept: number, removed: number }} files
 * @property {string[]} requiredExtensions
 * @property {Deviation} largestError
 * @property {ReasonCount[]} reasons
 * @property {string[]} warnings
 * @property {{ stage: Stage, seconds: number }[]} stages
 */

export {};
