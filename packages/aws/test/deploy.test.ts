import { readdirSync, readFileSync } from 'node:fs';
import { awsEvents } from '@lastcall/sandbox';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { parseNotices } from '../src/parse-notices.ts';

const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');
const list = (path) => readdirSync(new URL(path, import.meta.url)).filter((name) => name.endsWith('.ts'));
const { Statement: statements } = JSON.parse(read('../../../deploy/aws/iam-policy.json'));
const { Resources: resources, Parameters: parameters } = parse(read('../../../deploy/aws/interruption-queue.yaml'));

describe('the IAM policy', () => {
  it('allows exactly the actions that the adapter can call', async () => {
    const callable = [];
    for (const file of list('../src/sdk/')) {
      const { commands } = await import(`../src/sdk/${file.slice(0, -3)}.ts`);
      const service = file.replace(/-|\.ts$/g, '');
      for (const [action, command] of Object.entries(commands)) {
        expect(command.name).toBe(`${action}Command`);
        callable.push(`${service}:${action}`);
      }
    }
    expect(new Set(statements.flatMap(({ Action }) => Action))).toEqual(new Set(callable));
  });

  it('cannot be bypassed by a file that loads the SDK for itself', () => {
    const loaders = list('../src/').filter((file) => /^import (?!type )[^;]*'@aws-sdk/m.test(read(`../src/${file}`)));
    expect(loaders).toEqual([]);
  });

  it('ties every action that changes something to the cluster', () => {
    const changing = statements.filter(({ Action }) => Action.some((action) => !/:(Describe|Get)/.test(action)));
    expect(changing).toHaveLength(6);
    for (const { Resource, Condition } of changing)
      expect(JSON.stringify(Condition ?? Resource)).toContain('CLUSTER_NAME');
  });
});

describe('the queue template', () => {
  const rules = Object.entries(resources).filter(([, { Type }]) => Type === 'AWS::Events::Rule');
  const matches = (pattern, event) =>
    Object.entries(pattern).every(([key, wanted]) =>
      Array.isArray(wanted)
        ? wanted.some((value) => (value.Ref ? parameters[value.Ref].Default : value) === event?.[key])
        : matches(wanted, event?.[key]),
    );
  const isRouted = (event) => rules.some(([, { Properties }]) => matches(Properties.EventPattern, event));
  const action = (hook) => awsEvents.lifecycleAction({ group: 'g', hook, instanceId: 'i-1', token: 't' });

  it.each([
    awsEvents.spotInterruption('i-1'),
    { ...awsEvents.spotInterruption('i-1'), 'detail-type': 'EC2 Capacity Reservation Instance Interruption Warning' },
    awsEvents.rebalance('i-1'),
    awsEvents.stateChange('i-1', 'terminated'),
    awsEvents.maintenance(['i-1'], 0),
    action('lastcall'),
  ])('routes $detail-type, and the adapter reads it', (event) => {
    expect(isRouted(event)).toBe(true);
    expect(parseNotices(JSON.stringify(event), 0).notices).toHaveLength(1);
  });

  it("keeps launches and others' hooks out", () => {
    expect([awsEvents.stateChange('i-1', 'running'), action('theirs')].filter(isRouted)).toEqual([]);
  });

  it('lets each of its rules send, and names the queue as the IAM policy does', () => {
    const [allowed] = resources.QueuePolicy.Properties.PolicyDocument.Statement;
    const senders = allowed.Condition.ArnEquals['aws:SourceArn'].map((arn) => arn['Fn::GetAtt'][0]);
    expect(senders).toEqual(rules.map(([name]) => name));
    const name = resources.Queue.Properties.QueueName['Fn::Sub'].replace('ClusterName', 'CLUSTER_NAME');
    expect(statements.at(-1).Resource.split(':').at(-1)).toBe(name);
  });
});
