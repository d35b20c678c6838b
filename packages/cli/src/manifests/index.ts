export { type Checked, checkManifests, Findings, type Review } from './check/check-manifests.ts';
export { describeFinding, type Finding, ManifestError, type Place } from './finding.ts';
export { loadInto } from './load-into.ts';
export type { Manifest } from './manifest.ts';
export { type ReadOptions, readManifests } from './read/read-manifests.ts';
