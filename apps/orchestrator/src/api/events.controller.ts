import { Body, Controller, Get, HttpCode, Param, Post, Query } from '@nestjs/common';
import { z } from 'zod';
import { API_PREFIX, eventStates, type EventView, type Page } from '#contracts';
import { EventControl, type EventFilter } from '#events';
import { id, limit, name, valid } from './requests.js';

const filter = z.object({ name: name.optional(), state: z.enum(eventStates).optional(), cursor: id.optional(), limit });

@Controller(`${API_PREFIX}/events`)
export class EventsController {
  constructor(private readonly events: EventControl) {}

  @Post()
  queue(@Body(valid(z.looseObject({ name }))) { name: event, ...options }: { name: string }): Promise<EventView> {
    return this.events.queue(event, options);
  }

  @Get()
  list(@Query(valid(filter)) wanted: EventFilter): Promise<Page<EventView>> {
    return this.events.list(wanted);
  }

  @Get(':event')
  show(@Param('event', valid(id)) event: string): Promise<EventView> {
    return this.events.show(event);
  }

  @Post(':event/cancel')
  @HttpCode(200)
  cancel(@Param('event', valid(id)) event: string): Promise<EventView> {
    return this.events.cancel(event);
  }

  @Post(':event/reprocess')
  @HttpCode(200)
  reprocess(@Param('event', valid(id)) event: string): Promise<EventView> {
    return this.events.reprocess(event);
  }
}
