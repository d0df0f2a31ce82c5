const [armedPoint, armedCount = '1'] = (process.env['CATENA_FAULT'] ?? '').split(':');
let passesLeft = Number(armedCount);

/** With `CATENA_FAULT=after-receipt:3`, the node dies as by `kill -9` just after its third receipt commits. */
export function faultPoint(name: string): void {
  if (name === armedPoint && --passesLeft === 0) process.kill(process.pid, 'SIGKILL');
}
