import { type Reason, toMs } from '@lastcall/api';
import { type PodForecast, qualifiedName } from '@lastcall/core';
import { pdbList, podDetail } from '../plan/steps.ts';
import { Page } from '../terminal/page.ts';
import { clock, relative, span } from '../terminal/span.ts';
import type { Invocation } from './invocation.ts';
import type { Episode, PodStory } from './pod-story.ts';

const LABEL_WIDTH = 'disruption  '.length;

const GROUNDS: Record<Reason, string> = {
  Empty: 'it ran no workload',
  Underutilized: 'its pods fitted on other nodes',
  Expired: "it had reached its pool's expireAfter",
  Drifted: 'it differed from what its group launches now, or the cloud advised moving off it',
  MaxLifetime: "it had to be gone by its pool's maxLifetime",
  Manual: 'a user asked',
  Unhealthy: 'it was unhealthy',
  Deleted: 'the Node was deleted',
  Interrupted: 'the cloud was taking the instance away',
};

const FUTURE: Record<PodForecast['action'], string> = {
  evict: 'evicted',
  'force-delete': 'deleted by force',
  stop: 'stopped',
  leave: 'left alone',
};

function headline({ outcome, role, active, gracePeriodSeconds, at, forceAt }: Episode, nowMs: number): string {
  const when = (time: string): string => `${relative(toMs(time), nowMs)}, at ${clock(toMs(time))}`;
  const grace = gracePeriodSeconds === undefined ? '' : `, with ${gracePeriodSeconds}s of grace`;
  if (!outcome || !at) {
    if (!active) return 'was not removed: the disruption ended first';
    return forceAt ? `will be forced ${when(forceAt)}, if it is still there` : 'has yet to be evicted';
  }
  const verbs = {
    Evicted: role === 'Daemon' ? 'was stopped' : 'was evicted',
    Forced: 'was forced',
    Gone: 'left without a recorded eviction',
    Left: 'was left to go down with the instance',
  };
  return `${verbs[outcome]} ${when(at)}${grace}`;
}

function addEpisode(page: Page, subject: string, episode: Episode, nowMs: number): void {
  const { outcome, pdbs, message, pool, reason, startedAt, deadline, ending } = episode;
  const fact = (label: string, text: string | undefined): void => {
    if (!text) return;
    const cells = [
      { text: '', width: 2 },
      { text: label, width: LABEL_WIDTH },
    ];
    page.row(cells, text);
  };
  page.gap();
  page.text(`${subject} ${headline(episode, nowMs)}.`, 0, outcome === 'Forced' ? 'red' : 'bold');
  fact(outcome === 'Forced' ? 'broke' : outcome ? 'waited for' : 'blocked by', pdbs && pdbList(pdbs));
  fact('detail', message);
  fact('node', `${episode.node}${pool ? `, pool ${pool}` : ''}`);
  fact('because', `${GROUNDS[reason]} (${reason})`);
  fact('started', startedAt && clock(toMs(startedAt)));
  fact('deadline', deadline ? clock(toMs(deadline)) : 'none');
  fact('disruption', `${episode.disruption}: ${episode.phase}${ending ? `; ${ending}` : ''}`);
  fact('uid', episode.uid);
}

function addOutlook(page: Page, { node, forecast }: NonNullable<PodStory['current']>, nowMs: number): void {
  page.text(node ? `Its node ${node.node} ${node.message}.` : 'It is not on a node that Lastcall can see.');
  if (!forecast || forecast.done) return;
  const after = (ms: number): string => `+${span(ms - nowMs)}`;
  const { action, expectedMs } = forecast;
  const when = expectedMs > nowMs ? `after ${span(expectedMs - nowMs)}` : 'at once';
  const fate =
    action === 'leave' ? FUTURE.leave : Number.isFinite(expectedMs) ? `${FUTURE[action]} ${when}` : 'kept waiting';
  const lead =
    node?.state === 'InFlight' ? 'As things stand, the pod will be' : 'If the node were retired now, the pod would be';
  page.text(`${lead} ${fate}: ${podDetail(forecast, after)}.`);
}

export function whyText(story: PodStory, nowMs: number, say: Invocation): string {
  const { current, history, replaces } = story;
  const page = new Page();
  const name = `Pod ${qualifiedName(story)}`;
  const own = history.filter(({ uid }) => uid === current?.uid);
  const others = history.filter((episode) => !own.includes(episode));
  for (const episode of own) addEpisode(page, name, episode, nowMs);
  page.gap();
  if (current && own.length === 0) page.text(`${name} exists, and Lastcall has not touched it.`, 0, 'bold');
  if (current && !own.some(({ outcome }) => outcome)) addOutlook(page, current, nowMs);
  if (current?.node?.state === 'InFlight') page.command('For more', say('status', current.node.node), 0);
  for (const [index, episode] of others.entries()) {
    addEpisode(page, current || index > 0 ? 'An earlier pod of that name' : name, episode, nowMs);
  }
  if (replaces)
    addEpisode(page, `It was created when ${qualifiedName(replaces)}, of the same workload,`, replaces, nowMs);
  return page.toString();
}
