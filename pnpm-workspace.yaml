packages:
  - packages/*
  - e2e
  - bench
onlyBuiltDependencies:
  - esbuild
