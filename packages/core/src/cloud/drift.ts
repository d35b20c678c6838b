import {
  activeMembers,
  type Group,
  INSTANCE_TAGS,
  type LaunchChoice,
  type Member,
  type TemplateRef,
  type TemplateVersion,
} from './group.ts';
import type { Instance } from './port.ts';

/** Undefined when the template could not be read. */
export type ResolveTemplate = (ref: TemplateRef) => TemplateVersion | undefined;

/**
 * How an instance differs from what its group would launch now; undefined when it does not, or when unsure.
 * The templates must have been read after the instance, or one that is newer than they are would look drifted.
 */
export function driftOf(
  instance: Instance,
  member: Member,
  group: Group,
  resolve: ResolveTemplate,
): string | undefined {
  if (group.nodeGroup !== undefined) return undefined;
  const had = member.launchConfiguration;
  if (had !== undefined) {
    const wanted = group.launchConfiguration ?? (group.launchChoices.length > 0 ? 'a launch template' : had);
    return wanted === had ? undefined : `launch configuration ${had}, but the group now uses ${wanted}`;
  }
  const origin = originOf(instance, member);
  const differences = choicesFor(instance, group).map((choice) => {
    const wanted = resolve(choice.template);
    if (!wanted || (!choice.imageId && belies(instance, origin && resolve(origin), wanted))) return undefined;
    return difference(instance, member, { ...wanted, imageId: choice.imageId ?? wanted.imageId });
  });
  return differences.every(Boolean) ? differences[0] : undefined;
}

/** The numbered template version that an instance is said to have been launched from. */
export function originOf({ tags }: Instance, { template }: Member): TemplateRef | undefined {
  const id = tags[INSTANCE_TAGS.templateId] ?? template?.id;
  const version = tags[INSTANCE_TAGS.templateVersion] ?? template?.version ?? '';
  return id !== undefined && isNumber(version) ? { id, version } : undefined;
}

/**
 * An instance that runs the wanted image, where the version that it is said to come from names another, has not come from
 * that version. Its replacement would be labelled no better, and the pool would roll for ever.
 */
function belies({ imageId }: Instance, origin: TemplateVersion | undefined, wanted: TemplateVersion): boolean {
  const named = origin?.id === wanted.id && !origin.fromParameter && origin.imageId?.startsWith('ami-') === true;
  return named && origin.imageId !== imageId && imageId === wanted.imageId;
}

/** EKS points the group at a new template version first, and then replaces the members itself. */
export function nodeGroupUpdate(group: Group): string | undefined {
  if (group.nodeGroup === undefined) return undefined;
  const wanted = group.launchChoices.map(({ template }) => template);
  if (wanted.length === 0 || !wanted.every(({ version }) => isNumber(version))) return undefined;
  const isBehind = ({ template }: Member): boolean =>
    template !== undefined &&
    isNumber(template.version) &&
    !wanted.some(({ id, version }) => version === template.version && (id ?? template.id) === template.id);
  return activeMembers(group).some(isBehind) ? `an update of the EKS node group ${group.nodeGroup}` : undefined;
}

/** A type that the group no longer lists is not drift, so such an instance is held against every choice. */
function choicesFor({ instanceType }: Instance, { launchChoices }: Group): readonly LaunchChoice[] {
  const matching = launchChoices.filter((choice) => (choice.instanceType ?? instanceType) === instanceType);
  return matching.length > 0 ? matching : launchChoices;
}

function difference(instance: Instance, member: Member, wanted: TemplateVersion): string | undefined {
  const id = instance.tags[INSTANCE_TAGS.templateId] ?? member.template?.id;
  const version = originOf(instance, member)?.version;
  if (id !== undefined && id !== wanted.id) return `launch template ${id}, but the group now uses ${wanted.id}`;
  if (version !== undefined && Number(version) !== wanted.version) {
    return `launch template version ${version}, but the group now launches version ${wanted.version}`;
  }
  const images = [instance.imageId, wanted.imageId];
  if (!images.every((image) => image?.startsWith('ami-')) || images[0] === images[1]) return undefined;
  return `image ${instance.imageId}, but the group now launches ${wanted.imageId}`;
}

function isNumber(version: string | undefined): boolean {
  return /^\d+$/.test(version ?? '');
}
