export { archiveSql, BY_IDS, keptColumns, keyHashSql, originalSql, readOriginalSql } from './archive-log.js';
export { changeSchema, findData, SHORT_LOCKS } from './change-schema.js';
export { comparable, convertedId, convertedText, inClasses, keyFields, sameKey, sqlType, tableSql } from './columns.js';
export { type RecordCount, type Restored, restoreRecords } from './restore-records.js';
export { readLeftoverFingerprints, readSoundFingerprints } from './fingerprints.js';
export { type Lookup, type Match, findCaseTwins, findTargets, MISSING_TARGET, NO_TARGET } from './lookups.js';
export { newRecordIds, type RecordIds } from './record-ids.js';
export { linkSelfReferences, type Unlinked } from './self-references.js';
export { type CopyLines, Stage, type WriteTarget } from './stage.js';
export { takeBackBatch, type WrittenBatch } from './take-back.js';
export { Invalid } from './values/invalid.js';
export { type Convention, type ValueReader, valueReader } from './values/value-reader.js';
export {
  ConcurrentWrite,
  copyRecords,
  isEmpty,
  lockOutWriters,
  mergeStage,
  type WriteCounts,
} from './write-records.js';
export { readOnlyQuery } from './read-only-query.js';
export { readRecords } from './read-records.js';
export { describeTable } from './browse/describe-table.js';
export { listRecords } from './browse/list-records.js';
export type { Tables } from './browse/record-sql.js';
export { showRecord } from './browse/show-record.js';
