// An old Node has to get as far as the message, so this file keeps to syntax that Node 12 reads.

/**
 * Exits with advice when the running Node is too old.
 * @param {string} range `engines.node`, in the form `>=MAJOR.MINOR`
 * @returns {void}
 */
export function requireNode(range) {
  const oldest = range.replace('>=', '');
  const [neededMajor = 0, neededMinor = 0] = oldest.split('.').map(Number);
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (major > neededMajor || (major === neededMajor && minor >= neededMinor)) return;
  console.error(
    `Lastcall needs Node.js ${oldest} or newer, and this is ${process.versions.node}. ` +
      'Install a current release from https://nodejs.org and try again.',
  );
  process.exit(1);
}
