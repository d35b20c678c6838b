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
  const differences = choicesFor(instance, group).map((choice) => {
    const wanted = resolve(choice.template);
    return wanted && difference(instance, member, { ...wanted, imageId: choice.imageId ?? wanted.imageId });
  });
  return differences.every(Boolean) ? differences[0] : undefined;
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
  const version = instance.tags[INSTANCE_TAGS.templateVersion] ?? member.template?.version;
  if (id !== undefined && id !== wanted.id) return `launch template ${id}, but the group now uses ${wanted.id}`;
  if (id !== undefined && isNumber(version) && Number(version) !== wanted.version) {
    return `launch template version ${version}, but the group now launches version ${wanted.version}`;
  }
  const images = [instance.imageId, wanted.imageId];
  if (!images.every((image) => image?.startsWith('ami-')) || images[0] === images[1]) return undefined;
  return `image ${instance.imageId}, but the group now launches ${wanted.imageId}`;
}

function isNumber(version: string | undefined): boolean {
  return /^\d+$/.test(version ?? '');
}
