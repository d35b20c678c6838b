import { spawn } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** @type {string} */
const PNPM_SPEC = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).packageManager;
const PNPM_PREFIX = join(ROOT, '.cache', PNPM_SPEC.replace('@', '-'));
const PNPM_BIN = join(PNPM_PREFIX, 'node_modules', '.bin');
const MODULES = join(ROOT, 'node_modules');
const FORWARDED_SIGNALS = /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP']);

// npm hands its flags down as variables. These say what the outer command is to do, and would redirect our installs.
// Registry, proxy and certificate settings pass.
const OUTER_COMMAND_SETTING =
  /^npm_config_(global|location|(global_|local_)?prefix|dry_run|force|json|omit|only|production|package_lock(_only)?|bin_links)$/i;

/** @returns {NodeJS.ProcessEnv} */
function toolEnvironment() {
  const inherited = Object.entries(process.env).filter(([name]) => !OUTER_COMMAND_SETTING.test(name));
  return {
    ...Object.fromEntries(inherited),
    PATH: [PNPM_BIN, join(MODULES, '.bin'), process.env.PATH].join(delimiter),
    TURBO_TELEMETRY_DISABLED: '1',
    npm_config_update_notifier: 'false',
  };
}

/**
 * Runs a tool in the repository's root and passes signals on to it. If it fails or is interrupted, this process exits.
 * @param {string[]} command
 * @param {{ quietly?: string }} [options] `quietly` names the step, and holds its output back unless it fails.
 * @returns {Promise<void>}
 */
export async function run([program = '', ...args], { quietly } = {}) {
  const stdio = quietly ? 'pipe' : 'inherit';
  // Windows starts npm's .cmd shims only through a shell.
  const shell = process.platform === 'win32';
  const child = spawn(program, shell ? args.map((arg) => `"${arg}"`) : args, {
    cwd: ROOT,
    env: toolEnvironment(),
    stdio: [quietly ? 'ignore' : 'inherit', stdio, stdio],
    shell,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (text) => {
      output += text;
    });
  }

  /** @type {NodeJS.Signals | undefined} */
  let interruption;
  /** @type {(signal: NodeJS.Signals) => void} */
  const forward = (signal) => {
    interruption = signal;
    child.kill(signal);
  };
  for (const signal of FORWARDED_SIGNALS) process.on(signal, forward);
  /** @type {number} */
  const status = await new Promise((resolve) => {
    child.once('close', (code) => resolve(code ?? 1));
    child.once('error', (error) => {
      console.error(`Cannot start ${program}: ${error.message}. Delete node_modules and .cache, and try again.`);
      resolve(1);
    });
  });
  for (const signal of FORWARDED_SIGNALS) process.off(signal, forward);

  if (interruption) process.exit(128 + constants.signals[interruption]);
  if (status === 0) return;
  if (quietly) await new Promise((flushed) => process.stderr.write(`${output}\n${quietly} failed.\n`, flushed));
  process.exit(status);
}

/**
 * Installs the pinned pnpm inside the checkout, and with it the locked dependencies. Does nothing when both are there.
 * @returns {Promise<void>}
 */
export async function setUp() {
  if (!existsSync(join(PNPM_BIN, 'pnpm'))) {
    const flags = ['--no-save', '--ignore-scripts', '--no-audit', '--no-fund'];
    await install(PNPM_SPEC, ['npm', 'install', PNPM_SPEC, '--prefix', PNPM_PREFIX, ...flags]);
  }
  // After `npm install`, only the root's tools are there, at versions that the lockfile did not choose.
  if (existsSync(join(MODULES, '.package-lock.json'))) rmSync(MODULES, { recursive: true });
  if (!dependenciesAreCurrent()) {
    const flags = ['--frozen-lockfile', '--prod=false', '--ignore-scripts', '--config.confirm-modules-purge=false'];
    await install('dependencies', ['pnpm', 'install', ...flags]);
  }
  // Without a lockfile to start from, a later `npm install` follows pnpm's links, works for minutes and crashes.
  const npmLockfile = join(ROOT, 'package-lock.json');
  if (!existsSync(npmLockfile)) writeFileSync(npmLockfile, '{ "lockfileVersion": 3, "packages": { "": {} } }\n');
}

/**
 * @param {string} what
 * @param {string[]} command
 * @returns {Promise<void>}
 */
function install(what, command) {
  console.error(`Installing ${what}...`);
  return run(command, { quietly: `Installing ${what}` });
}

/**
 * pnpm keeps a copy of the lockfile that it last installed from.
 * @returns {boolean}
 */
function dependenciesAreCurrent() {
  const installed = join(MODULES, '.pnpm', 'lock.yaml');
  if (!existsSync(installed) || !existsSync(join(MODULES, '.bin'))) return false;
  return readFileSync(installed).equals(readFileSync(join(ROOT, 'pnpm-lock.yaml')));
}
