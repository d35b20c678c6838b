import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const HEAD = execFileSync('git', ['rev-parse', 'HEAD'], { cwd: ROOT, encoding: 'utf8' }).trim();
const COMMAND_TIMEOUT_MS = 300_000;

const SET_BY_THE_TEST_RUN = /^(npm_|pnpm_|VITEST|TURBO_|NODE_(ENV|PATH)$|INIT_CWD$)/i;
const REACHES_THE_REGISTRY = /^npm_config_(registry|cafile|proxy|https_proxy|noproxy|userconfig)$/i;

/** The last commit, as npm is told to install it. Uncommitted changes are not in it. */
export const GIT_URL = `git+${pathToFileURL(ROOT).href.replace(/\/$/, '')}#${HEAD}`;

/** A place outside the checkout with Node, npm and git, no working pnpm, and a global prefix of its own. */
export class UserMachine {
  readonly home = mkdtempSync(join(tmpdir(), 'lastcall-install-'));
  readonly prefix = this.directory('global');
  readonly #env: NodeJS.ProcessEnv;

  constructor() {
    const traps = this.directory('traps');
    writeFileSync(join(traps, 'pnpm'), '#!/bin/sh\necho "this machine has no pnpm" >&2\nexit 127\n', { mode: 0o755 });
    const path = (process.env.PATH ?? '').split(delimiter).filter((entry) => !entry.includes('node_modules'));
    const inherited = Object.entries(process.env).filter(
      ([name]) => !SET_BY_THE_TEST_RUN.test(name) || REACHES_THE_REGISTRY.test(name),
    );
    this.#env = {
      ...Object.fromEntries(inherited),
      PATH: [traps, join(this.prefix, 'bin'), ...path].join(delimiter),
      npm_config_prefix: this.prefix,
      npm_config_audit: 'false',
      npm_config_update_notifier: 'false',
    };
  }

  directory(name: string): string {
    const path = join(this.home, name);
    mkdirSync(path, { recursive: true });
    return path;
  }

  /** Standard output. Throws, with all the output, unless the command exits with 0. */
  async run([program = '', ...args]: string[], cwd = this.home): Promise<string> {
    const options = { cwd, env: this.#env, timeout: COMMAND_TIMEOUT_MS };
    const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
      throw new Error(`${error.message}\n${error.stdout}\nEnded with ${error.signal ?? error.code}`);
    });
    return stdout;
  }

  async clone(): Promise<string> {
    const clone = this.directory('clone');
    await this.run(['git', 'clone', '--quiet', '--no-checkout', ROOT, clone]);
    await this.run(['git', 'checkout', '--quiet', HEAD], clone);
    return clone;
  }

  /** Installs into a new project, and returns the directory of its commands. */
  async installInProject(name: string, spec: string): Promise<string> {
    const project = this.directory(name);
    writeFileSync(join(project, 'package.json'), '{ "private": true }');
    await this.run(['npm', 'install', spec], project);
    return join(project, 'node_modules', '.bin');
  }

  remove(): Promise<void> {
    return rm(this.home, { recursive: true, force: true });
  }
}
