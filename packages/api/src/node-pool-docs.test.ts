import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { CHOICE_DEFAULTS, crds, DRAIN_DEFAULTS, nodePoolSpecSchema, WAIT_CAUSES } from './index.ts';

const read = (name) => readFileSync(new URL(`../../../docs/${name}`, import.meta.url), 'utf8');
const reference = read('nodepool.md');
const { spec, status } = crds()[0].spec.versions[0].schema.openAPIV3Schema.properties;

/** The paths of a schema's fields. A label selector is Kubernetes' own, and counts as one. */
function fieldsOf({ properties = {} }, prefix = '') {
  return Object.entries(properties).flatMap(([name, field]) => [
    prefix + name,
    ...(name.endsWith('Selector') ? [] : fieldsOf(field.items ?? field, `${prefix}${name}${field.items ? '[]' : ''}.`)),
  ]);
}

it('the reference has a row for every field of a pool, and for no other', () => {
  const rows = [...reference.matchAll(/^\| `([a-z][\w.[\]]*)` \|/gm)].map(([, name]) => name);
  const fields = [
    ...Object.keys(spec.properties),
    ...fieldsOf(spec.properties.disruption),
    ...Object.keys(status.properties),
  ];
  expect(rows.sort()).toEqual(fields.sort());
});

it('the reference gives the defaults that the code uses', () => {
  const defaults = Object.entries({ ...CHOICE_DEFAULTS, ...DRAIN_DEFAULTS }).filter(([, value]) => value.length !== 0);
  for (const [name, value] of defaults) {
    expect(parse(new RegExp(`^\\| \`${name}\` \\| \`(.*?)\``, 'm').exec(reference)[1]), name).toEqual(value);
  }
});

it('the example in the reference is a valid pool', () => {
  expect(nodePoolSpecSchema.safeParse(parse(/```yaml\n(.*?)```/s.exec(reference)[1]).spec).error).toBeUndefined();
});

it('the page on choosing explains every cause of a wait', () => {
  expect(WAIT_CAUSES.filter((cause) => !read('choosing.md').includes(`\`${cause}\``))).toEqual([]);
});
