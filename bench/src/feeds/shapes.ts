import { assets } from './assets.js';
import { columnsOf, type Feed, type ValueType } from './feed.js';
import { codeOf, RowRandom, scatter } from './random.js';
import { randomValue } from './values.js';

const PORTS_OF_A_DEVICE = 24;

/** Ports, known by their device and name, and the devices that they refer to. */
export function devicesAndPorts(rows: number): { devices: Feed; ports: Feed } {
  const devices = assets('device', Math.ceil(rows / PORTS_OF_A_DEVICE));
  const ports: Feed = {
    table: {
      name: 'port',
      key: ['device', 'name'],
      fields: { device: { references: 'device' }, name: 'text', speed: 'integer', up: 'boolean', seen: 'timestamp' },
    },
    rows,
    row(index) {
      const random = new RowRandom(index);
      const values = [randomValue.integer(random), randomValue.boolean(random), randomValue.timestamp(random)];
      return [codeOf(index % devices.rows), `eth${Math.floor(index / devices.rows)}`, ...values];
    },
  };
  return { devices, ports };
}

/** A tree in which each row's parent comes later in the file. */
export function parts(rows: number): Feed {
  const plain = assets('part', rows);
  const parentOf = (index: number) =>
    index === rows - 1 ? '' : codeOf(index + 1 + (scatter(index) % (rows - 1 - index)));
  return {
    table: { ...plain.table, fields: { ...plain.table.fields, parent: { references: 'part' } } },
    rows,
    row: (index) => [...plain.row(index), parentOf(index)],
  };
}

export function wide(rows: number, columns: number): Feed {
  const cycle: ValueType[] = ['text', 'integer', 'decimal', 'boolean', 'date', 'text', 'timestamp'];
  const types = Array.from({ length: columns - 1 }, (_, column) => cycle[column % cycle.length]!);
  const fields = Object.fromEntries(types.map((type, column) => [`${type}_${column}`, type]));
  return {
    table: { name: 'wide', key: ['code'], fields: { code: 'text', ...fields } },
    rows,
    row(index) {
      const random = new RowRandom(index);
      return [codeOf(index), ...types.map((type) => random.mostly(randomValue[type](random), 10))];
    },
  };
}

/** Every second row has a word for an integer; `sound` is the other rows. */
export function halfSpoilt(rows: number): { spoilt: Feed; sound: Feed } {
  const plain = assets('spoilt', rows);
  const column = columnsOf(plain.table).indexOf('hours');
  return {
    spoilt: { ...plain, row: (index) => (index % 2 ? plain.row(index).with(column, 'unknown') : plain.row(index)) },
    sound: { ...plain, rows: Math.ceil(rows / 2), row: (index) => plain.row(index * 2) },
  };
}

/** As a German spreadsheet saves it. */
export function continental(rows: number): Feed {
  const plain = assets('continental', rows);
  const types = Object.values(plain.table.fields);
  function respell(value: string, column: number): string {
    if (types[column] === 'decimal') return value.replace('.', ',');
    return types[column] === 'date' ? value.split('-').reverse().join('.') : value;
  }
  return { ...plain, continental: true, row: (index) => plain.row(index).map(respell) };
}
