export { archiveSql, BY_IDS, keptColumns, keyHashSql, originalSql, readOriginalSql } from './archive-log.js';
export { changeSchema, findData, SHORT_LOCKS } from './change-schema.js';
export { comparable, convertedId, convertedText, inClasses, keyFields, sameKey, sqlType, tableSql } from './columns.js';
export { type RecordCount, type Restored, restoreRecords } from './restore-records.js';
export { newRecordIds, type RecordIds } from './record-ids.js';
export { linkSelfReferences, selfReferencesHold, type Unlinked } from './self-references.js';
export { Invalid } from './values/invalid.js';
export { type Convention, type ValueReader, valueReader } from './values/value-reader.js';
export { readOnlyQuery } from './read-only-query.js';
export { readRecords } from './read-records.js';
export { describeTable } from './browse/describe-table.js';
export { listRecords } from './browse/list-records.js';
export type { Tables } from './browse/record-sql.js';
export { showRecord } from './browse/show-record.js';
export { findArchivedRivals } from './archived-rows.js';
export { dropByMode } from './modes.js';
export { findArchivedTargets, isArchivable } from './find-archived.js';
export { type BatchPlace, versionSql } from './changes.js';
export {
  type FingerprintGroup,
  readArchivedFingerprints,
  readLeftoverFingerprints,
  readSoundFingerprints,
} from './fingerprints.js';
export { type Absences, Identities, judgesAbsence, recordsCanStandIn } from './identify.js';
export {
  createTargets,
  findCaseTwins,
  findTargets,
  type Lookup,
  type Match,
  MISSING_TARGET,
  NO_TARGET,
  wantedSql,
} from './lookups.js';
export { ConcurrentWrite } from './merge-stage.js';
export { offerKey, type Ranking, rankSources, suppliersBySource } from './precedence.js';
export { removeAbsent } from './remove-absent.js';
export { type CopyLines, Stage } from './stage.js';
export { changedRecords, revertChanges, revertCreatedTargets, revertInserts, type WrittenBatch } from './take-back.js';
export { copyLead, copyRecords, isEmpty, lockOutWriters, writeStage } from './write-records.js';
export type { WriteTarget } from './write-target.js';
export { describeDifferences, describeRecords } from './browse/describe-records.js';
export { findRecord } from './browse/find-record.js';
export { tableNamed } from './browse/record-sql.js';
