import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SandboxError } from '@lastcall/sandbox';

const ROOT = '/sys/fs/cgroup';
const IS_V2 = existsSync(join(ROOT, 'cgroup.controllers'));

const ENTER = 'while [ "$1" != -- ]; do echo $$ > "$1/cgroup.procs" || exit; shift; done; shift; exec "$@"';
// It starts when our end of the pipe closes, so also after SIGKILL. A cgroup can go only once its processes have.
const REMOVE = `read _; for cgroup; do
  for attempt in $(seq 100); do [ -d "$cgroup" ] || break; find "$cgroup" -depth -type d -delete || sleep 0.2; done
done`;

/**
 * Makes an empty cgroup in each hierarchy, and removes it with all beneath it afterwards, however this process ends.
 * A command that follows `enter` runs in them. In a cgroup namespace, that command sees no other.
 */
export async function withCgroups<T>(body: (enter: string[]) => Promise<T>): Promise<T> {
  const name = `lastcall-e2e-${randomUUID().slice(0, 8)}`;
  const cgroups = parents().map((parent) => join(parent, name));
  const remover = spawn('sh', ['-c', REMOVE, 'lastcall-watchdog', ...cgroups], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const removed = once(remover, 'exit');
  let result: T;
  try {
    for (const cgroup of cgroups) create(cgroup);
    result = await body(['sh', '-c', ENTER, 'lastcall-enter', ...cgroups, '--']);
  } finally {
    remover.stdin.end();
    await removed;
  }
  const left = cgroups.filter((cgroup) => existsSync(cgroup));
  if (left.length > 0) throw new SandboxError(`Could not remove the cgroups ${left.join(', ')}.`);
  return result;
}

/** Under v1, the cgroups that we are in, so that their limits hold. Under v2 those cannot pass controllers on. */
function parents(): string[] {
  if (IS_V2) return [ROOT];
  const lines = (path: string): string[] => readFileSync(path, 'utf8').trim().split('\n');
  const memberships = lines('/proc/self/cgroup').map((line) => line.split(':'));
  return lines('/proc/self/mountinfo')
    .filter((line) => line.includes(' - cgroup '))
    .map((line) => {
      const fields = line.split(' ');
      const [, , , mountedRoot = '', mountPoint = ''] = fields;
      const options = fields.at(-1)?.split(',');
      const own = memberships.find(([, controllers = '']) => options?.includes(controllers.split(',')[0] ?? ''));
      return join(mountPoint, own?.slice(2).join(':').slice(mountedRoot.length) ?? '');
    });
}

function create(cgroup: string): void {
  mkdirSync(cgroup);
  // A new v1 cpuset has no CPU and no memory, and takes no process until it has both.
  for (const file of IS_V2 ? [] : ['cpuset.cpus', 'cpuset.mems']) {
    if (existsSync(join(cgroup, file))) writeFileSync(join(cgroup, file), readFileSync(join(dirname(cgroup), file)));
  }
}
