import type { PipeTransform } from '@nestjs/common';
import { z } from 'zod';
import { CatenaError } from '#contracts';

/** A pipe that lets through only what fits the schema. */
export function valid(schema: z.ZodType): PipeTransform {
  return {
    transform(value: unknown) {
      const parsed = schema.safeParse(value ?? {});
      if (parsed.success) return parsed.data;
      const problems = parsed.error.issues.map(({ path, message }) =>
        path.length > 0 ? `${path.join('.')}: ${message}` : message,
      );
      throw new CatenaError('invalid_request', problems.join('; '));
    },
  };
}

export const name = z.string().regex(/^[^\0]{1,200}$/, 'A name has 1 to 200 characters.');
export const id = z.string().regex(/^\d{1,18}$/, 'An id is a number, as `catena runs` shows.');
export const limit = z.coerce.number().int().min(1).max(1_000).default(100);
