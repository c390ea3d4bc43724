"""Making a recording of a job, and checking that a replay used all of one."""

from paperlathe.model.recording import open_recording, recorded_names, recording_files


async def export_recording(job, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in (await recording_files(job)).items():
        (folder / name).write_bytes(data)


def unused_replies(folder, state):
    used = set(recorded_names(state.replies).values())
    return [name for name in open_recording(str(folder)).recording.replies if name not in used]
