import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { SandboxError, waitFor } from '@lastcall/sandbox';
import { output } from '../command.ts';

/** What stands in for a node's EC2 instance. */
export interface Machine {
  /** From the machine and not from its Node, so that the controller's comparison of the two can fail. */
  address: string;
  /** Cuts the power, and returns once nothing runs there any more. */
  terminate(): Promise<void>;
}

interface ContainerDescription {
  Id: string;
  Config: { Labels: Record<string, string> | null };
  NetworkSettings: { Networks: Record<string, { IPAddress: string }> };
}

const KIND_ROLE_LABEL = 'io.x-k8s.kind.role';

/** Reads `container:NAME`, a kind worker, or `process:PID@ADDRESS`, the first process of a PID namespace. */
export async function machineOf(text: string, env = process.env): Promise<Machine> {
  const [, container] = /^container:(\w[\w.-]*)$/.exec(text) ?? [];
  if (container) return containerMachine(container, env);
  const [, pid, address] = /^process:(\d+)@([\d.]+)$/.exec(text) ?? [];
  if (pid && address) return processMachine(Number(pid), address);
  throw new SandboxError(`The machine ${JSON.stringify(text)} is neither container:NAME nor process:PID@ADDRESS.`);
}

async function containerMachine(name: string, env: NodeJS.ProcessEnv): Promise<Machine> {
  const docker = (...args: string[]): Promise<string> => output('docker', ['container', ...args], { env });
  const [{ Id, Config, NetworkSettings }]: [ContainerDescription] = JSON.parse(await docker('inspect', name));
  if (Config.Labels?.[KIND_ROLE_LABEL] !== 'worker') {
    throw new SandboxError(`The container ${name} is not a kind worker, so the tests will not remove it.`);
  }
  const address = Object.values(NetworkSettings.Networks).find((network) => network.IPAddress)?.IPAddress;
  if (!address) throw new SandboxError(`The container ${name} has no IPv4 address. Is it running?`);
  return {
    address,
    async terminate(): Promise<void> {
      // By id, for another container may have the name by now.
      await docker('rm', '--force', '--volumes', Id);
    },
  };
}

/** The kernel ends every process of a PID namespace with its first, and lets that one be reaped only after them. */
async function processMachine(pid: number, address: string): Promise<Machine> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
  if (!/^NSpid:(\t\d+)+\t1$/m.test(status)) {
    throw new SandboxError(`Process ${pid} is not the first of a PID namespace, so the tests will not kill it.`);
  }
  return {
    address,
    async terminate(): Promise<void> {
      process.kill(pid, 'SIGKILL');
      await waitFor("the node's processes to end", () => !existsSync(`/proc/${pid}`));
    },
  };
}
