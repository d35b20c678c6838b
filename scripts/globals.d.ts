/** `engines.node` of the root package, put in by the bundler. */
declare const LASTCALL_NODE_RANGE: string;
