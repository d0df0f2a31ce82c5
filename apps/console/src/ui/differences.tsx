import type { Differences } from '#contracts';
import { Value } from './links.js';

/** Each field's value before and after. */
export function FieldDifferences({ fields }: { fields: Differences }) {
  return (
    <div className="differences">
      {Object.entries(fields).map(([field, [before, after]]) => (
        <div key={field}>
          <span className="muted">{field}</span>{' '}
          {before !== null && (
            <>
              <del className="bad">
                <Value value={before} />
              </del>{' '}
              →{' '}
            </>
          )}
          {after === null ? (
            <i>empty</i>
          ) : (
            <ins className="good">
              <Value value={after} />
            </ins>
          )}
        </div>
      ))}
    </div>
  );
}
