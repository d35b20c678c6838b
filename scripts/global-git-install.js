import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './workspace.js';

const TEMPORARY_CLONE = /[\\/]_cacache[\\/]tmp[\\/]git-clone/;

/**
 * `npm install -g GIT_URL` prepares a temporary clone with a nested `npm install`, which inherits `--global` and so
 * links the clone into the global prefix. npm then unpacks the package through that link, deletes the clone and
 * reports success. With a directory in the link's place, the package stays. Links to a user's checkout are left alone.
 * @returns {void}
 */
export function replaceLinkToTemporaryClone() {
  const prefix = process.env.npm_config_global_prefix;
  // `prepare` runs twice. The nested install, which sets this variable, still needs its link.
  if (!prefix || !TEMPORARY_CLONE.test(ROOT) || process.env._PACOTE_NO_PREPARE_) return;
  const link = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'lastcall');
  if (!existsSync(link) || !lstatSync(link).isSymbolicLink() || realpathSync(link) !== realpathSync(ROOT)) return;
  unlinkSync(link);
  mkdirSync(link);
}
