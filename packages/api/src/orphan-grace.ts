/** In a file that loads no library, since `--help` shows it. */
export const DEFAULT_ORPHAN_GRACE_PERIOD = '5m';
