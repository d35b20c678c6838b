import { execFile } from 'node:child_process';
import type { Cluster } from '@kubernetes/client-node/dist/config_types.js';
import { ConfigError } from './errors.ts';

export interface ExecConfig {
  readonly apiVersion?: string;
  readonly command: string;
  readonly args?: readonly string[] | null;
  readonly env?: readonly { readonly name: string; readonly value: string }[] | null;
  readonly installHint?: string;
  readonly provideClusterInfo?: boolean;
}

export interface ExecStatus {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

const pluginTimeoutMs = 60_000;

/** Runs a kubeconfig's credential plugin, such as `aws eks get-token`, without a terminal. */
export function runExecPlugin(exec: ExecConfig, cluster: Cluster, signal: AbortSignal): Promise<ExecStatus> {
  const clusterInfo = {
    server: cluster.server,
    'certificate-authority-data': cluster.caData,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify,
    'proxy-url': cluster.proxyUrl,
  };
  const spec = { interactive: false, cluster: exec.provideClusterInfo ? clusterInfo : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec }),
  };
  return new Promise((resolve, reject) => {
    const fail = (what: string): void =>
      reject(new ConfigError(`The kubeconfig's credential plugin "${exec.command}" ${what}`));
    const options = { env, signal, timeout: pluginTimeoutMs };
    const child = execFile(exec.command, exec.args ?? [], options, (error, stdout, stderr) => {
      if (error?.code === 'ENOENT') return fail(`is not installed. ${exec.installHint ?? 'Put it on PATH.'}`);
      if (error?.killed) return fail('did not finish. Run it by hand to see what it waits for.');
      if (error) return fail(`failed: ${stderr.trim().split('\n').at(-1)?.slice(0, 300) || `exit code ${error.code}`}`);
      const status = parseStatus(stdout);
      return status ? resolve(status) : fail('printed no ExecCredential with a token or a certificate.');
    });
    child.stdin?.end();
  });
}

function parseStatus(stdout: string): ExecStatus | undefined {
  try {
    const status: ExecStatus = JSON.parse(stdout).status;
    return status.token || status.clientCertificateData ? status : undefined;
  } catch {
    return undefined;
  }
}
