// Preloaded into a controller. Its wall clock is wrong by CLOCK_SKEW_MS, and steps to the other side on each SIGUSR2.
let skewMs = Number(process.env.CLOCK_SKEW_MS);
process.on('SIGUSR2', () => {
  skewMs = -skewMs;
});

const trueNow = Date.now;
Date.now = () => trueNow() + skewMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});
