import { execFile, spawn } from 'node:child_process';
import { SandboxError } from '@lastcall/sandbox';

interface Options {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** The program's standard output. A failure throws, with what the program said. */
export function output(program: string, args: readonly string[], options: Options = {}, stdin = ''): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { ...options, maxBuffer: 2 ** 26 }, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else if (error.code === 'ENOENT')
        reject(new SandboxError(`${program} is not on PATH. Install it and try again.`));
      else reject(new SandboxError(`${program} ${args.join(' ')} failed: ${stderr.trim() || error.message}`));
    });
    child.stdin?.on('error', () => {}).end(stdin);
  });
}

/** Runs a program on our terminal and returns its exit code. An interruption ends it, not us, so that we can clean up. */
export function foreground(
  program: string,
  args: readonly string[],
  { stopWith = 'SIGTERM', ...options }: Options & { stopWith?: NodeJS.Signals } = {},
): Promise<number> {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'inherit', 'inherit'] });
  for (const signal of STOP_SIGNALS) process.on(signal, () => child.kill(stopWith));
  return new Promise((resolve, reject) => {
    child.once('exit', (code) => resolve(code ?? 1)).once('error', reject);
  });
}

/** The body of a command: its result is the exit code, and an expected failure is a message without a stack. */
export async function main(body: () => Promise<number>): Promise<void> {
  try {
    process.exitCode = await body();
  } catch (error) {
    if (!(error instanceof SandboxError)) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}
