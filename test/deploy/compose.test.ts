import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';

interface Service {
  image?: string;
  ports?: string[];
  networks?: string[];
  healthcheck?: { test: string[] };
}

const text = readFileSync(new URL('../../docker-compose.yml', import.meta.url), 'utf8');
const services = Object.entries((parse(text, { merge: true }) as { services: Record<string, Service> }).services);
const namesOf = (matches: (service: Service) => unknown) =>
  services.filter(([, service]) => matches(service)).map(([name]) => name);

test('ports are published on the loopback address only, and never those of PostgreSQL or Redis', () => {
  expect(namesOf(({ ports }) => ports)).toEqual(['orchestrator', 'prometheus', 'alertmanager', 'grafana']);
  expect(namesOf(({ ports }) => ports?.some((port) => !port.startsWith('127.0.0.1:')))).toEqual([]);
});

test('Grafana shares a network with Prometheus alone', () => {
  expect(Object.fromEntries(services).grafana?.networks).toEqual(['dashboards']);
  expect(namesOf(({ networks }) => networks?.includes('dashboards'))).toEqual(['prometheus', 'grafana']);
});

test('every service has a health check, and every image a version', () => {
  expect(namesOf(({ healthcheck }) => !healthcheck?.test)).toEqual([]);
  expect(namesOf(({ image }) => image && !/:v?\d+\.\d+/.test(image))).toEqual([]);
});

test('every variable has a default, so that no .env is needed', () => {
  expect(text.match(/\$\{\w+\b(?!:-)/g)).toBeNull();
});
