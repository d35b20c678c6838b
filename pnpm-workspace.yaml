packages:
  - packages/*
  - e2e
onlyBuiltDependencies:
  - esbuild
