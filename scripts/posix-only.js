// npm passes a signal only to the shell that runs a script, so `start` and `test` replace that shell with `exec`.
// Windows has no `exec`, and no sandbox either: say so before its shell complains.
if (process.platform === 'win32') {
  console.error('The sandbox needs Linux or macOS. Clone the repository inside WSL 2 and run this there.');
  process.exit(1);
}
