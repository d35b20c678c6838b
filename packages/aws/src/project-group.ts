import type { AutoScalingGroup, Instance, LaunchTemplateSpecification } from '@aws-sdk/client-auto-scaling';
import type { Group, LaunchChoice, Member, TemplateRef } from '@lastcall/core';
import { tagsOf } from './instances.ts';

export function projectGroup(group: AutoScalingGroup): Group {
  const overrides = group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
  return {
    name: group.AutoScalingGroupName ?? '',
    minSize: group.MinSize ?? 0,
    maxSize: group.MaxSize ?? 0,
    desiredSize: group.DesiredCapacity ?? 0,
    zones: group.AvailabilityZones ?? [],
    members: (group.Instances ?? []).map(projectMember),
    launchChoices: launchChoicesOf(group),
    launchConfiguration: group.LaunchConfigurationName || undefined,
    nodeGroup: tagsOf(group.Tags)['eks:nodegroup-name'],
    hasLoadBalancers: [group.TargetGroupARNs, group.LoadBalancerNames, group.TrafficSources].some((all) => all?.length),
    weighted:
      (group.DesiredCapacityType ?? 'units') !== 'units' ||
      overrides.some(({ WeightedCapacity }) => Number(WeightedCapacity || 1) !== 1),
    suspendedProcesses: (group.SuspendedProcesses ?? []).flatMap(({ ProcessName }) => ProcessName ?? []),
  };
}

function projectMember(instance: Instance): Member {
  return {
    id: instance.InstanceId ?? '',
    zone: instance.AvailabilityZone ?? '',
    lifecycleState: instance.LifecycleState ?? 'InService',
    protectedFromScaleIn: instance.ProtectedFromScaleIn ?? false,
    weight: Number(instance.WeightedCapacity || 1),
    template: templateRef(instance.LaunchTemplate),
    launchConfiguration: instance.LaunchConfigurationName || undefined,
  };
}

function launchChoicesOf(group: AutoScalingGroup): LaunchChoice[] {
  const mixed = group.MixedInstancesPolicy?.LaunchTemplate;
  const base = templateRef(mixed?.LaunchTemplateSpecification ?? group.LaunchTemplate);
  if (!base) return [];
  if (!mixed?.Overrides?.length) return [{ template: base }];
  return mixed.Overrides.map((override) => ({
    template: templateRef(override.LaunchTemplateSpecification) ?? base,
    instanceType: override.InstanceType,
    imageId: override.ImageId,
  }));
}

function templateRef(template: LaunchTemplateSpecification | undefined): TemplateRef | undefined {
  const { LaunchTemplateId: id, LaunchTemplateName: name, Version } = template ?? {};
  return id || name ? { id: id || undefined, name, version: Version || '$Default' } : undefined;
}
