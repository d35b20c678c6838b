import type { Context } from './context.ts';
import { StartupError } from './errors.ts';
import { hasCrds, LEASE_PERMISSIONS, MISSING_CRDS, missingPermissions, WRITE_PERMISSIONS } from './permissions.ts';

/**
 * Finds out before anything is touched whether a disruption could be seen through. A controller that may delete pods but
 * not evict them, for one, would force every pod. A missing read permission shows in the first list.
 */
export async function preflight({ client, cloud, settings }: Context): Promise<void> {
  if (!(await hasCrds(client))) throw new StartupError(MISSING_CRDS);
  if (!settings.dryRun) {
    const missing = [
      ...(await missingPermissions(client, WRITE_PERMISSIONS)),
      ...(await missingPermissions(client, settings.leaderElect ? LEASE_PERMISSIONS : [], client.namespace)),
    ];
    if (missing.length > 0) {
      throw new StartupError(
        `Permission denied: this user may not ${missing.join(', ')}.\nGrant that through RBAC, or run with --dry-run, which only reads.`,
      );
    }
  }
  await cloud.checkAccess();
  if (settings.interruptionQueue && !settings.dryRun) await cloud.openQueue(settings.interruptionQueue).check();
}
