import type { MemoryCluster } from '@lastcall/core';
import { checkManifests, type Review } from './check/check-manifests.ts';
import { ManifestError } from './finding.ts';
import type { Manifest } from './manifest.ts';

/**
 * Lays manifests over what the cluster holds. One that lacks a uid, a creation time or a status keeps those of the
 * object that it replaces. If any is invalid, throws a ManifestError and changes nothing. The caller should show the
 * warnings.
 */
export function loadInto(cluster: MemoryCluster, manifests: readonly Manifest[]): Review {
  const review = checkManifests(manifests);
  if (review.errors.count > 0) throw new ManifestError(review.errors.kept, review.errors.count);
  for (const object of review.objects) object.layOver(cluster);
  return review;
}
