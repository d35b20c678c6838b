import { z } from 'zod';

/** The fields of a NodeDisruption's spec that concern Auto Scaling groups and the cloud's notices. */
export const groupSpecSchema = z.object({});

/** The same for its status. */
export const groupStatusSchema = z.object({});
