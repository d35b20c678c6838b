/** Follows `NextToken` to the end, and keeps only what `pick` takes from each page. */
export async function allPages<Page extends { NextToken?: string }, Item>(
  fetchPage: (NextToken: string | undefined) => Promise<Page>,
  pick: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  let token: string | undefined;
  do {
    const page = await fetchPage(token);
    items.push(...(pick(page) ?? []));
    token = page.NextToken;
  } while (token);
  return items;
}
