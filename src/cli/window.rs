use super::output::{Failure, Status};
#[derive(clap::Args)]
pub struct Window {}
impl Window {
    pub fn execute(self) -> Result<Status, Failure> {
        Ok(Status::Done)
    }
}
