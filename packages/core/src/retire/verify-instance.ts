import { belongsToCluster, CLUSTER_TAGS, type Instance } from '../cloud/index.ts';
import type { Node } from '../model/index.ts';

export interface Objection {
  readonly reason: 'NoInstance' | 'WrongCluster' | 'AddressMismatch' | 'TerminationProtected';
  readonly message: string;
}

/** IPv6 has many spellings of one address. */
function canonical(address: string): string {
  const url = `http://[${address}]`;
  return address.includes(':') && URL.canParse(url) ? new URL(url).hostname : address;
}

export function noInstance(node: Node): Objection {
  return { reason: 'NoInstance', message: `node ${node.name} has no providerID of the form aws:///ZONE/INSTANCE-ID` };
}

/**
 * Why an instance may not be terminated on behalf of a Node; undefined when it may. A kubelet writes its own providerID,
 * so that alone proves nothing.
 */
export function verifyInstance(
  node: Node,
  instance: Instance,
  { clusterName, isProtected }: { clusterName: string; isProtected: boolean },
): Objection | undefined {
  const { id } = instance;
  if (!belongsToCluster(instance, clusterName)) {
    const message = `instance ${id} has neither the tag ${CLUSTER_TAGS.prefix}${clusterName} nor ${CLUSTER_TAGS.eks}=${clusterName}; check --cluster-name`;
    return { reason: 'WrongCluster', message };
  }
  const addresses = new Set(instance.addresses.map(canonical));
  if (!node.addresses.some((address) => addresses.has(canonical(address)))) {
    return { reason: 'AddressMismatch', message: `instance ${id} shares no IP address with node ${node.name}` };
  }
  if (isProtected) {
    const message = `instance ${id} is protected from termination; turn off its disableApiTermination attribute`;
    return { reason: 'TerminationProtected', message };
  }
  return undefined;
}
