import { randomInt } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child, ensurePrograms, waitFor } from '@lastcall/sandbox';
import { stringify } from 'yaml';

/** Prometheus does not say which port the kernel gave it, so it tries ports until its own log says that it has one. */
async function listen(program, directory) {
  for (;;) {
    const address = `127.0.0.1:${randomInt(20_000, 32_000)}`;
    const child = new Child(program, ['--config.file=prometheus.yaml', `--web.listen-address=${address}`], {
      cwd: directory,
      logPath: join(directory, 'prometheus.log'),
      env: {},
    });
    await waitFor('Prometheus to start', () => !child.running || child.log().includes('Server is ready'));
    if (child.running) return { child, address };
    if (!child.log().includes('address already in use')) child.assertRunning();
  }
}

/** A real Prometheus that scrapes a controller, and evaluates a file of rules, every second. */
export async function startPrometheus(directory, controller, rulesPath) {
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [rulesPath],
    scrape_configs: [{ job_name: 'lastcall', static_configs: [{ targets: [new URL(controller.url).host] }] }],
  };
  writeFileSync(join(directory, 'prometheus.yaml'), stringify(config));
  const { child, address } = await listen((await ensurePrograms(['prometheus'])).prometheus, directory);
  return {
    stop: () => child.kill(),
    /** Calls its HTTP API, and throws what that reports as an error. */
    async get(path, parameters = {}) {
      const answer = await (await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`)).json();
      if (answer.status !== 'success') throw new Error(`${path} ${JSON.stringify(parameters)}: ${answer.error}`);
      return answer.data;
    },
  };
}
