import xxhash from 'xxhash-wasm';

export const hasher = await xxhash();
