import { Injectable, type Type } from '@nestjs/common';
import { PATH_METADATA } from '@nestjs/common/constants.js';
import { MetadataScanner, ModulesContainer } from '@nestjs/core';
import { roles } from '#contracts';
import { type RouteSpec, specOf } from './route.js';

export interface NamedRoute extends RouteSpec {
  /** Such as `runsResume`. */
  name: string;
}

/** Throws at a route that names no role, as one declared with Nest's own decorators would. */
export function routesOf(controller: Type): NamedRoute[] {
  return new MetadataScanner().getAllMethodNames(controller.prototype).flatMap((method) => {
    const handler: object = controller.prototype[method];
    if (!Reflect.hasMetadata(PATH_METADATA, handler)) return [];
    const spec = specOf(handler);
    if (!spec || ![...roles, 'anyone'].includes(spec.role)) {
      throw new Error(`The route ${controller.name}.${method} names no role. Declare it with @Route.`);
    }
    const group = controller.name.replace(/Controller$/, '').toLowerCase();
    return { ...spec, name: group + method[0]!.toUpperCase() + method.slice(1) };
  });
}

/** Every route of the application. It is built at start-up, so a faulty route stops the orchestrator there. */
@Injectable()
export class RouteTable {
  readonly routes: NamedRoute[];

  constructor(modules: ModulesContainer) {
    const controllers = [...modules.values()].flatMap((module) => [...module.controllers.values()]);
    this.routes = controllers.flatMap(({ metatype }) => routesOf(metatype as Type));
  }
}
