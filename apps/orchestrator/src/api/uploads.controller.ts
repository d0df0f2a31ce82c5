import { Controller } from '@nestjs/common';
import { z } from 'zod';
import { Database } from '#database';
import { MAX_UPLOAD_BYTES, storeUpload } from '#imports';
import { name } from './routing/requests.js';
import { type Call, Route } from './routing/route.js';

const named = z.object({ name });

@Controller()
export class UploadsController {
  constructor(private readonly database: Database) {}

  @Route('POST /uploads', 'operator', "Store a file, for a run to read in place of an import's source", {
    query: named,
    upload: true,
    maxBytes: MAX_UPLOAD_BYTES,
    reply: z.object({ id: z.string() }),
    status: 201,
  })
  async store({ input, upload }: Call<typeof named>) {
    return { id: await this.database.transaction('upload', (tx) => storeUpload(tx, input.name, upload)) };
  }
}
